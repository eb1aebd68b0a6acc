"""The log's vocabulary, one file a subject. Use it as `from sidecar.core.domain import events as e`.

To add an event, write a `@stored` class in its subject's file. A new subject gets a line below. Type each text field
as `RedactedText`, `RedactedMessage`, `Identifier` or `FilePath`. A change that stored payloads do not fit
raises the class's `version` and needs an `@upcaster`.
"""

# ruff: noqa: F403

from sidecar.core.domain.events.base import Event as Event
from sidecar.core.domain.events.base import Record as Record
from sidecar.core.domain.events.children import *
from sidecar.core.domain.events.delivery import *
from sidecar.core.domain.events.files import *
from sidecar.core.domain.events.lifecycle import *
from sidecar.core.domain.events.model import *
from sidecar.core.domain.events.parent import *
from sidecar.core.domain.events.registry import TYPES as TYPES
from sidecar.core.domain.events.requests import *
from sidecar.core.domain.events.review import *
from sidecar.core.domain.events.tools import *
