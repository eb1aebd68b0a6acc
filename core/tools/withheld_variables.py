"""Telling the model and the fold which variables its commands lack, since tests fail without them and give no hint."""

import re

from sidecar.core.config.settings import Settings
from sidecar.core.runtime.journal import Journal
from sidecar.core.workspace.environment import clean_environment, withheld_names


class WithheldVariables:
    def __init__(self, journal: Journal, settings: Settings) -> None:
        self._journal = journal
        self._untold, self._of_models = withheld_names(settings, clean_environment(settings, journal.redact))

    async def remarks(self, command: str, output: str) -> list[str]:
        """Each name is told once. Everyone has a provider's key, so that is told only when a command speaks of it."""
        named = [n for n in self._of_models if any(re.search(rf"{re.escape(n)}\b", t) for t in (command, output))]
        names, self._untold = [*self._untold, *named], []
        self._of_models = [name for name in self._of_models if name not in named]
        if not names:
            return []
        words = (
            f"Commands ran without these variables, which may hold secrets: {', '.join(names)}."
            " The user can pass one on with the passEnv setting."
        )
        await self._journal.notice(words, in_fold=True)
        return [words]
