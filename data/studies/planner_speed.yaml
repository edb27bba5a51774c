# Timings: run this with --workers 1, on a machine that is doing nothing else.
name: planner_speed
notebook: ../../notebooks/speed/planner_speed.ipynb
modules: [../../notebooks/speed/planner_speed.py]
parameters: {dataset: ultratool, examples: 500, requests: 60, tools: 10000}
list: [{method: one thread, threads: 1}, {method: two threads, threads: 2}]
seeds: 1
