# Timings: run this on a machine that is doing nothing else.
name: scheduler
notebook: ../../notebooks/speed/scheduler.ipynb
parameters: {steps: 100, graphs: 10, sizes: [1000, 10000], repeats: 9}
seeds: 3
modules: [orchestai.execution, orchestai.orchestrator, ../../notebooks/speed/schedulers.py]
