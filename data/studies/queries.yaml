# Routing single queries, by 5-fold cross-validation.
name: queries
notebook: ../../notebooks/routing/queries.ipynb
modules: [../../notebooks/routing/routing_queries.py, ../../notebooks/routing/recorded_outcomes.py]
parameters: {encoders: {orchestai: minilm, lexical: null}}
cpus: 1
seeds: 3
baseline: orchestai
metrics: [area, apgr]
stages:
  small: {grid: {dataset: [bfcl, gsm8k]}}
  large: {parameters: {dataset: mmlu}, seeds: 1}
