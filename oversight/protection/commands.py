import json
import time

from foundation.commands import SemFaceCommand
from oversight.protection import traces
from oversight.protection.api import ReceiptSerializer
from oversight.protection.models import Erasure
from oversight.protection.overwriting import DatabaseBusyError

TRIES = 5


class ErasingCommand(SemFaceCommand):
    def finish(self, receipts: list[Erasure]) -> None:
        """Overwrite the traces, whatever the database's size, and print each receipt as a line of JSON."""
        for _try in range(TRIES):
            try:
                traces.overwrite_traces(now=True)
                break
            except DatabaseBusyError:
                time.sleep(1)
        else:
            self.note("The database is busy, so traces remain in it. A worker, or `purge`, overwrites them.")
        for receipt in receipts:
            receipt.refresh_from_db()
            self.stdout.write(json.dumps(ReceiptSerializer(receipt).data))
