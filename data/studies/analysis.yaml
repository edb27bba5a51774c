# A close look at the shipped planner, on the dev split.
name: analysis
notebook: ../../notebooks/analysis/inside.ipynb
modules: [../../notebooks/analysis/analysis.py]
parameters: {requests: 500, examples: 1500, epochs: 4}
seeds: 1
cpus: 1
data: [../toolbox, ../../orchestai/toolbox/planner]
