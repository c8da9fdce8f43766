// @ts-check
// Sums up the sales of one customer on one day.
"use strict";

/** @typedef {{price: number | string, quantity: number | string}} Sale */
/** @typedef {{groupKey: string, windowStart: string, windowEnd: string}} Context */

/**
 * JavaScript's fractions are binary, so money is added up in whole cents. A price must not be finer than that.
 * @param {Sale} sale
 * @returns {number}
 */
function centsOf(sale) {
    const cents = Math.round(Number(sale.price) * 100) * Number(sale.quantity);
    if (!Number.isFinite(cents)) throw new Error(`cannot read the price or quantity of ${JSON.stringify(sale)}`);
    return cents;
}

/**
 * @param {Sale[]} sales
 * @param {Context} context
 * @returns {object}
 */
exports.step = (sales, context) => {
    const cents = sales.reduce((sum, sale) => sum + centsOf(sale), 0);
    return {
        customer: context.groupKey,
        from: context.windowStart,
        to: context.windowEnd,
        orders: sales.length,
        total: cents / 100,
        average: Math.round(cents / sales.length) / 100,
    };
};
