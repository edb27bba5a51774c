# `general` comes from this study. To replace it, copy the trial's output/planner/ over the files of
# orchestai/planning/general/pretrained/. For a further stage, set `start: general` and name a new `state`.
name: pretraining
notebook: ../../notebooks/general/pretraining.ipynb
parameters:
  start: general
  tokens: 15300000
  processes: 2
  state: ../../runs/pretraining-stage-5
  catalogues: null
  new: [verbs-, callers-]
  snapshots: 3
  dev_size: 2400
seeds: 1
cpus: 2
