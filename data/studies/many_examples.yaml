# The general network, fine-tuned on training rows that the cached network learns from in its own studies.
name: many_examples
notebook: ../../notebooks/planner.ipynb
parameters: {method: fine-tuned, examples: null, split: test, baselines: [], config: {planner.network: general}}
seeds: 1
cpus: 1
metrics: [accuracy, exact]
list:
  - {dataset: ultratool}
  - {dataset: nestools}
  - {dataset: toolbox, examples: 4000}
