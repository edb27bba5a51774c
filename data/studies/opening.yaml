# How many closed tools the general planner reads in a pass, and how likely one must seem to be opened.
name: opening
notebook: ../../notebooks/general/opening.ipynb
parameters:
  catalogues: null
  dev_size: 2400
  rules:
    "5 together, above -2": [5, -2]
    "10 together, above -2": [10, -2]
    "10 together, above -4": [10, -4]
    "10 together, always five": [10, -1000]
seeds: 1
cpus: 1
baseline: "5 together, above -2"
fixed: ["5 together, above -2", "10 together, above -2", "10 together, above -4", "10 together, always five"]
metrics: [right, accepted, precision]
