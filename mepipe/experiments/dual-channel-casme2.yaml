# Chen, Zhao, Luo and Qiu, with the ablations. Dataset: casme2.
protocol: {name: casme2-5}
train: {preset: paper}
models:
  dual-channel: {}
  dual-channel-dynamic: {}
  dual-channel-static: {}
  dual-channel-no-coarse: {}
  dual-channel-mean: {}
