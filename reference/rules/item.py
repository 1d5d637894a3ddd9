"""What only PutItem, DeleteItem and GetItem have. The rules on values, keys and sizes hold for them too."""

from .rule import rule
from .sources import dynalite, scylla

RULES = [
    rule("item.return-enum", "behaviour",
         "PutItem and DeleteItem refuse any ReturnValues but NONE and ALL_OLD.",
         dynalite("putItem"), since="0.2.0", variants={"delete-item": dynalite("deleteItem")},
         flaw="a ReturnValues that it does not offer"),
    rule("item.return-all", "behaviour",
         "ALL_OLD returns the whole replaced or deleted item in Attributes. With nothing to return, the member is "
         "absent.",
         scylla("returnvalues"), since="0.2.0"),
    rule("item.capacity", "metadata",
         "A request for one item reports capacity only when asked, as one object and not a list.",
         scylla("returnconsumedcapacity"), since="0.2.0"),
]  # fmt: skip
