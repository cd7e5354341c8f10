"""What a search keeps on the disk: its checkpoint and its list of hits."""
