"""How an estimator is pickled, copied and cloned."""

import copy
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator

from mojolearn.modes import checked_mode, numeric_mode
from mojolearn.state import Fitted

FORMAT = 1


class Storable(BaseEstimator):
    """The state is scikit-learn's own, plus a format number, a mode and the fitted part."""

    _statistics: ClassVar[Any]  # the model's subclass of Statistics
    _fitted: Fitted[Any] | None = None
    _carried_mode: str | None = None  # the sender's, for an unfitted estimator in a worker

    def _default_mode(self) -> str:
        return self._carried_mode or numeric_mode()

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        fitted = state.pop("_fitted", None)
        state.pop("_carried_mode", None)
        return state | {
            "_format": FORMAT,
            "_mode": None if fitted else self._default_mode(),
            "_fitted": fitted and fitted.to_plain(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (stored := state.pop("_format", None)) != FORMAT:
            raise ValueError(
                f"This model was stored in format {stored}, and the newest that this version of "
                f"mojolearn reads is {FORMAT}. Upgrade mojolearn to open a newer format."
            )
        mode, fitted = state.pop("_mode"), state.pop("_fitted")
        if fitted:
            state["_fitted"] = Fitted.from_plain(fitted, self._statistics)
        else:
            state["_carried_mode"] = checked_mode(mode, "The stored mode")
        super().__setstate__(state)

    def _twin(self, state: dict[str, Any]) -> Self:
        """A copy stays in this process, so it goes on following this process's default mode."""
        twin: Self = object.__new__(type(self))
        twin.__setstate__(state)
        twin._carried_mode = self._carried_mode
        return twin

    def __copy__(self) -> Self:
        return self._twin(self.__getstate__())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self._twin(copy.deepcopy(self.__getstate__(), memo))

    def __sklearn_clone__(self) -> Self:
        twin: Self = super().__sklearn_clone__()
        if self._carried_mode:
            twin._carried_mode = self._carried_mode
        return twin
