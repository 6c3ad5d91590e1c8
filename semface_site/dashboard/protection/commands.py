import json
import time

from records.commands import SemFaceCommand
from semface_site.dashboard.protection import erasure
from semface_site.dashboard.protection.api import ReceiptSerializer
from semface_site.dashboard.protection.models import Erasure
from semface_site.dashboard.protection.overwriting import DatabaseBusyError

TRIES = 5


class ErasingCommand(SemFaceCommand):
    def finish(self, receipts: list[Erasure]) -> None:
        """Overwrite the traces, whatever the database's size, and print each receipt as a line of JSON."""
        for _try in range(TRIES):
            try:
                erasure.overwrite_traces(now=True)
                break
            except DatabaseBusyError:
                time.sleep(1)
        else:
            self.note("The database is busy, so traces remain in it. A worker, or `purge`, overwrites them.")
        for receipt in receipts:
            receipt.refresh_from_db()
            self.stdout.write(json.dumps(ReceiptSerializer(receipt).data))
