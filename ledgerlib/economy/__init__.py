"""The designer's questions: flows, supply, wealth, prices and what-if."""
