interface Invoice {
  cents: number;
  tax?: number;
}

export function due(invoice: Invoice) {
  return invoice.cents + invoice.tax;
}
