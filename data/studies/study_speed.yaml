# Timings: run on an idle machine, with --workers 1.
name: study_speed
notebook: ../../notebooks/speed/study_speed.ipynb
modules: [../../notebooks/speed/study_speed.py]
parameters:
  idle_trials: 3
  cpu_seconds: 6
  exported_methods: 40
  exported_seeds: 25
seeds: 1
cpus: 2
