"""The multilayer perceptron."""

MLP_METHODS = ()
