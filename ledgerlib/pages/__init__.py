"""The notebooks' parameters, controls and sentences, and running notebooks into pages."""
