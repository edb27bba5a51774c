# Timings: reading a synthetic log, as `learn` does.
name: log_speed
notebook: ../../notebooks/speed/log_speed.ipynb
modules: [../../notebooks/speed/log_speed.py]
parameters: {runs: 100000}
revision: 3
seeds: 3
cpus: 1
