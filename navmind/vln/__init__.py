"""The guided agent, and the step-by-step policies that it leads along a route."""
