from .traits.values import value_traits

__all__ = ["value_traits"]
