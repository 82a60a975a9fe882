# Freeze the stem and the lower half of the blocks, or `transfer.freeze_blocks` of them.
name: partial
freeze_blocks: half
