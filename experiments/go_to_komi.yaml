# Does Go help Komi? Every transfer preset, and three controls.
defaults:
  - override /tasks: [go7, komi7, connect4]
budget: {positions: 150000}
study:
  note: >-
    Go and Komi share their captures and differ in their goal. The controls ask whether any trained
    trunk would do, whether the stem alone would, and whether the gain rests on liberty planes.
  seeds: 5
  sources:
    go: {tasks: [go7]}
    connect4: {tasks: [connect4]}
    go_no_planes: {tasks: [go7], overrides: [tasks.go7.tactical_planes=false]}
  targets: [komi7]
  arms:
    full: {source: go, overrides: [transfer=full]}
    frozen: {source: go, overrides: [transfer=frozen]}
    frozen_random: {source: go, overrides: [transfer=frozen_random]}
    partial: {source: go, overrides: [transfer=partial]}
    probe_then_full: {source: go, overrides: [transfer=probe_then_full]}
    rehearse: {source: go, overrides: [transfer=rehearse]}
    unrelated: {source: connect4}
    stem_only: {source: go, overrides: ["transfer.load=[stem.*]"]}
    scratch_no_planes: {overrides: [tasks.komi7.tactical_planes=false]}
    full_no_planes:
      source: go_no_planes
      overrides: [tasks.komi7.tactical_planes=false]
      baseline: scratch_no_planes
