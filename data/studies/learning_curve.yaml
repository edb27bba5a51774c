# The default recipe from little data. The office set has 20 tools and 200 examples.
name: learning_curve
notebook: ../../notebooks/learning_curve.ipynb
parameters: {split: test, config: {planner.network: cached}}
list:
  - {dataset: office, sizes: [200]}
  - {dataset: ultratool, sizes: [100, 300, 1000]}
seeds: 1
cpus: 1
data: [../office]
baseline: nearest neighbour
metrics: [accuracy]
