"""Agents that answer another agent."""
