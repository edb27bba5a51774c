# The learning loop on UltraTool, simulated: the right plans stand in for the teacher. Each retraining is a warm start.
name: learning_loop
notebook: ../../notebooks/learning/learning_loop.ipynb
modules: [../../notebooks/learning/learning_loop.py]
parameters:
  dataset: ultratool
  split: test
  start: 200
  intervals: 3
  first: {planner.epochs: 12, planner.batch_size: 16}
  config: {planner.epochs: 4, planner.augment_to: 0, planner.precision: 0.85}
seeds: 1
cpus: 1
baseline: unsure
metrics: [accuracy, local, precision]
