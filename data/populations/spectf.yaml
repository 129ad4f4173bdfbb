# SPECTF Heart as the paper used it (Table 7, Figure 8): the 187 test rows alone.
format: 1
dataset:
  uci: 96
  label: diagnosis
  classes: ["1", "0"]  # abnormal, then normal; SY depends on which is first
  features: [F2R, F6R, F7S, F9S, F11R, F11S, F14S, F16R, F17R, F19S]
  where: {split: test}
