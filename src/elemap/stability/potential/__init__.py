"""The default potential, SevenNet-l3i5: its published weights, run by kernels for small cells."""
