"""Telling people: the result document, and its renderings. Every rendering is a function of that document alone."""
