"""A seeded game that makes exports: the sample, and journals to experiment on."""
