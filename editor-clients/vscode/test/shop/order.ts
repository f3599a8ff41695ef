interface Order {
  cents: number;
  discount?: number;
}

export function total(order: Order) {
  return order.cents - order.discount;
}
