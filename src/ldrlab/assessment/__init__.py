"""An honest error for real rows: folds, held-out predictions, and intervals for new rows."""

from ldrlab.assessment.assess import Assessment, assess

__all__ = ["Assessment", "assess"]
