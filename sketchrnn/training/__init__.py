"""Fitting the network to drawings."""
