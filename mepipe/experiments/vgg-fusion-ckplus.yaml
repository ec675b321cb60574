# Chen, Xue, Xu, Shi and He; split by subject here. Dataset: ckplus.
protocol: {name: subject-holdout, test_share: 0.2}
train: {preset: paper}
models:
  vgg-fusion: {}
