# Simulated workflows of BFCL's recorded calls. Each seed tests on another fifth of the questions.
name: routing
notebook: ../../notebooks/routing/routing.ipynb
modules: [../../notebooks/routing/routing_workflows.py, ../../notebooks/routing/recorded_outcomes.py]
parameters:
  dataset: bfcl
  config: {router: {reward: success, usd_per_step: [0.0001, 0.0025], seconds_per_step: [1, 3]}}
  workflows: 12000
  ablations:
    imitation only: {rounds: 0}
    ppo from scratch: {imitation_rounds: 0}
    ppo without the graph: {graph_features: false}
    dqn: {algorithm: dqn}
seeds: 5
cpus: 1
baseline: ppo
metrics: [success, reward]
