"""The multilayer perceptron."""

from .method import MLP

MLP_METHODS = (MLP,)
