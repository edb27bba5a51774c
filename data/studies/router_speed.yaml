# Timings: run this with --workers 1, on a machine that is doing nothing else.
name: router_speed
notebook: ../../notebooks/routing/router_speed.ipynb
modules: [../../notebooks/routing/router_speed.py, ../../notebooks/routing/recorded_outcomes.py]
parameters: {dataset: bfcl, runs: 100}
seeds: 1
cpus: 1
