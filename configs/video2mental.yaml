# The paper's dataset. Name the scenes on the command line:
#   navmind generate --config configs/video2mental.yaml --scenes HM3D --unseen-scenes MP3D --out DATA
preset: paper
simulator: habitat
total_train: 21330
total_val: 500  # the paper has no validation split; tune on this one
total_test_seen: 2300
total_test_unseen: 350
