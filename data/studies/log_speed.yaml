# Timings: reading a synthetic log, as `learn` does.
name: log_speed
notebook: ../../notebooks/log_speed.ipynb
parameters: {runs: 100000}
revision: 3
seeds: 3
cpus: 1
