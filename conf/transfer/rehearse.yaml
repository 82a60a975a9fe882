# `full`, while still playing the source's tasks at a low share, on top of the budget.
name: rehearse
rehearse_share: 0.125
