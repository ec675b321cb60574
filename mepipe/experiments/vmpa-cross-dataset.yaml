# VMPA with no fine-tuning. Datasets: affectnet first, then fer2013, rafdb and sfew.
protocol: {name: cross-dataset}
train: {preset: paper}
models:
  vmpa: {}
  vmpa-baseline: {}
