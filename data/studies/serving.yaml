# Timings: run this on a machine that is doing nothing else.
name: serving
notebook: ../../notebooks/speed/serving.ipynb
parameters: {requests: 160, clients: [1, 16], rounds: 3}
seeds: 1
data: [../toolbox/train]
modules: [orchestai.server, orchestai.planning, ../../notebooks/speed/serving.py]
