"""The classical methods: class means, class Gaussians and nearest neighbours."""
