# Garafolj 2020. Datasets: casme, casme2, both together, or samm.
protocol: {name: four-class}
train: {preset: paper}
models:
  apex-cnn: {}
  cnn-lstm: {}
  cnn3d: {}
  transfer: {}
  lbp-top: {}
  majority: {}
