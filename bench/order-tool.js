/** The tool that every subject runs in its own process. Its result says how often it has run, which the client checks. */
export const name = 'place_order'
export const description = 'Place an order.'

let runs = 0
export const placeOrder = ({ item }) => `${item}, run ${++runs}`
