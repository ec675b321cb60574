# Chen, Zhao, Luo and Qiu, with the ablations. Datasets: smic, casme2 and samm.
protocol: {name: megc2019}
train: {preset: paper}
models:
  dual-channel: {}
  dual-channel-dynamic: {}
  dual-channel-static: {}
  dual-channel-no-coarse: {}
  dual-channel-mean: {}
align: {apex: middle}  # SMIC has no coded apex
