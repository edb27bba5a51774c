name: general_speed
notebook: ../../notebooks/general/speed.ipynb
parameters: {requests: 40, starts: 5, large: 10000}
seeds: 1
cpus: 1
