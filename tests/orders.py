"""A small file with an error, and ways to mend it."""

ORDER = """import { find } from './store';

export function total(id: string) {
  const order = find(id);
  const rate = 2;
  return order.amount * rate;
}

export function label(order: Order) {
  return 'Order ' + order.id;
}
"""
ABSENT = ("'order' is possibly 'undefined'.", "18048", "order.amount")
FIXED = ORDER.replace("order.amount", "order?.amount")
HUNK = ["-return order.amount * rate;", "+return order?.amount * rate;"]
GUARDED = ORDER.replace("  const rate", "  if (!order) return 0;\n  const rate")


def prettier(text):
    return (
        text.replace("'", '"')
        .replace(";", "")
        .replace("  ", "\t")
        .replace("(order: Order)", "(\n\torder: Order,\n)")
    )
