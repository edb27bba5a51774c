# The shipped planner's plans for the whole dev split, and four real runs, for the site's Graphs page.
name: graphs
notebook: ../../notebooks/analysis/graphs.ipynb
modules: [../../notebooks/analysis/plan_tables.py]
parameters: {method: orchestai, dataset: toolbox, requests: 500, runs: [369, 172, 372, 421]}
seeds: 1
cpus: 1
data: [../toolbox/dev, ../samples/report.txt, ../../orchestai/toolbox/planner]
revision: 2
