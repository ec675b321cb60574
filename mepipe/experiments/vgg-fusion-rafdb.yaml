# Chen, Xue, Xu, Shi and He. Dataset: rafdb.
protocol: {name: holdout}
train: {preset: paper}
models:
  vgg-fusion: {}
