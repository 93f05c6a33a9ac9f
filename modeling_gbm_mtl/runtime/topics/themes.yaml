# What reviews of many kinds talk about, in the format that --topics reads. Model-written.
# A sentence encoder puts "rude" nearer to "slow" than to "staff". These lists tell it otherwise, so each holds praise
# and complaints alike. A topic borrows the phrases of the themes that are close to it.
general verdicts: [overall, general, overall experience, experience, everything, it, thing, product, item, purchase, place,
  company, business, hotel, property, stay, visit, trip, app, application, course, book,
  good, great, very good, excellent, nice, best, the best, amazing, awesome, wonderful, fantastic, perfect, superb, lovely,
  outstanding, cool, wow, fine, ok, decent, adequate, average, mediocre, basic, standard, pleasant, better, worse, love,
  like, enjoyed, happy, pleased, satisfied, impressed, recommend, highly recommend, would not recommend, will come back,
  will stay again, would buy again, never again, avoid, thank you, keep it up, five stars, one star, bad, very bad, poor,
  terrible, awful, horrible, worst, worst ever, not good, disappointing, disappointed, not impressed, hate, useless,
  rubbish, annoying, frustrating, boring, a joke, shame, nothing special, no complaints, needs improvement, problem,
  please fix it, exceeded expectations, good job, well done, appalling, dreadful, abysmal, dismal, pathetic,
  unacceptable, a disgrace, an embarrassment, a let down, substandard, unsatisfied, trash, a dump, sucks, waste of time,
  what is going on, huge disappointment, big problem, brilliant, exceptional, first class, top notch, incredible]

# Qualities that anything can have
price and value: [price, prices, value, value for money, cost, rate, deal, discount, expensive, overpriced, pricey, cheap,
  affordable, reasonably priced, bargain, worth the money, not worth it, waste of money, rip off]
fees and billing: [fees, charges, bill, invoice, billing, service charge, commission, subscription, deposit, overcharged,
  charged twice, hidden fees, extra charge]
cleanliness: [cleanliness, cleaning, hygiene, clean, very clean, spotless, immaculate, tidy, well kept, dirty, filthy,
  not clean, dusty, stained, stains, messy, grubby, crumbs, mould, cockroaches, dirty plates not cleared]
smell: [smell, scent, odour, fragrance, smelly, stinks, smells of smoke, musty, smells nice]
noise level: [noise, soundproofing, noisy, loud, quiet, very quiet, peaceful, calm, thin walls, could not sleep]
crowding: [crowding, crowds, crowded, overcrowded, packed, busy, very busy, too full, too many people, not crowded, empty,
  hard to find a seat, nowhere to sit]
size and space: [size, space, small, too small, tiny, cramped, claustrophobic, spacious, roomy, large, big, huge, plenty of space]
comfort: [comfort, comfortable, very comfortable, comfy, cosy, relaxing, uncomfortable, not comfortable]
speed: [speed, performance, response time, slow, very slow, too slow, sluggish, lags, takes forever, takes too long,
  keeps loading, fast, very fast, quick, prompt, instant, saves time]
waiting times: [waiting time, queue, long line, delay, delayed, late, on time, punctual, waited an hour, long wait, no waiting]
reliability: [reliability, bugs, errors, error message, crashes, keeps crashing, freezes, stuck, glitchy, buggy,
  not working, does not work, stopped working, won't open, fails, unreliable, unstable, always down, downtime, maintenance,
  not functional, crash, closes by itself, reliable, stable,
  works well, works perfectly]
ease of use: [ease of use, usability, user interface, UI, navigation, user experience, easy, easy to use, user friendly,
  simple, intuitive, convenient, smooth, inconvenient, confusing, complicated, hard to use, difficult]
durability: [build, construction, durability, material, plastic, stitching, sturdy, solid, durable, well made,
  flimsy, cheaply made, broke, broken, fell apart, defective, leaks]
look and design: [design, decor, decoration, interior, style, appearance, colour, layout, stylish, modern, elegant, beautiful,
  attractive, ugly, dated, outdated, old, shabby, drab, tired, worn, run down, renovated, needs refurbishment]
atmosphere: [atmosphere, ambience, vibe, environment, setting, mood, romantic, lively, inviting, uninviting, depressing]
lighting: [lighting, natural light, windows, bright, airy, dark, gloomy, windowless]
temperature: [temperature, air conditioning, heating, ventilation, too hot, stuffy, freezing, overheats]
security: [security, safety, privacy, fraud, scam, safe, secure, unsafe, not secure, stolen, hacked]

# People and dealings
staff and service: [staff, service, employees, personnel, team, waiter, waitress, server, attendant, receptionist,
  reception, front desk, concierge, manager, host, crew, agent, attitude, hospitality, friendly, helpful, polite,
  courteous, attentive, welcoming, welcome, professional, unprofessional, accommodating, rude, unfriendly, unhelpful, indifferent, ignored us]
customer support: [customer support, customer service, tech support, call centre, helpline, live chat, no response,
  never replied, nobody answers]
check-in and entry: [check in, check out, entry, admission, entrance, boarding, refused entry, denied access]
signs and announcements: [announcements, signage, signs, information screens]
booking: [booking, reservation, appointment, cancellation, overbooked]
opening hours: [opening hours, closing time, closed, closes early, open late]
delivery: [delivery, shipping, courier, shipment, tracking, arrived late, never arrived, arrived quickly]
packaging: [packaging, package, box, wrapping, arrived damaged, well packaged]
returns and refunds: [refund, returns, return policy, warranty, replacement, money back, sent it back]
instructions: [instructions, manual, documentation, setup, installation, assembly, easy to install]

# Places
location: [location, located, neighbourhood, surroundings, distance, well located, central, centrally located, close to,
  near, walking distance, far from, hard to find, easy to find, subway, metro station, public transport, city centre,
  beach, shops, attractions, restaurants nearby]
parking: [parking, car park, garage, valet, shuttle]
view: [view, views, scenery, sea view, overlooks]
rooms: [room, rooms, bedroom, suite, apartment, accommodation, cabin]
beds: [bed, beds, mattress, pillows, sheets, bedding, linen]
bathrooms: [bathroom, bathrooms, toilet, toilets, washrooms, restrooms, rest rooms, WC, shower, showers, bath, sink, hot water]
room amenities: [room amenities, toiletries, towels, shampoo, hair dryer, fridge, minibar, kettle, coffee maker, microwave,
  bathrobe]
facilities: [facilities, amenities, lobby, lift, elevator, garden, terrace, grounds, laundry, play area]
pool, gym and spa: [pool, swimming pool, gym, fitness centre, spa, sauna, massage, hot tub]
seating: [seating, seats, seat, chairs, armchairs, sofas, tables, furniture, legroom]
wifi and internet: [wifi, wi-fi, internet, internet access, wireless, connection, network, signal]
work space: [computers, PCs, workstations, plugs, business centre, work desk, printer, power outlets, sockets]
entertainment: [entertainment, TV, television, channels, newspapers, magazines, reading material, music]
luggage: [luggage, baggage, bags, suitcase, lockers]

# Food and drink
food: [food, meal, dishes, catering, cuisine, menu, buffet, hot food, snacks, lunch, dinner, sandwiches,
  soup, salad, pizza, pasta, rice, noodles, meat, chicken, fish, cheese, bread, fruit, biscuits, dessert, cake,
  delicious, tasty, bland, tasteless, stale, inedible, overcooked, nothing to eat]
breakfast: [breakfast, breakfast buffet, continental breakfast, eggs, pastries]
drinks: [drinks, beverages, refreshments, bar, alcohol, wine, wine list, beer, champagne, spirits, cocktails,
  soft drinks, juice, coffee, tea, coffee machine]
portions: [portions, portion size, servings, quantity]
taste: [taste, flavour, texture, too sweet, bitter, tastes good]

# Software and devices
login and account: [login, log in, sign in, password, PIN, account, registration, activation, verification code, OTP,
  fingerprint, cannot log in, locked out]
compatibility: [compatibility, not compatible, incompatible, not supported on my device]
updates: [update, updates, latest update, new version, old version, upgrade]
payments and transfers: [payment, payments, transfer, money transfer, transaction, transactions, send money, top up,
  withdrawal, credit card]
statements and receipts: [statement, balance, transaction history, receipt]
features: [features, functionality, settings, missing feature, please add]
notifications: [notifications, alerts, reminders, SMS, emails]
adverts: [ads, adverts, pop-ups, too many ads]
software: [software, operating system, programs, drivers, firmware]
battery: [battery, battery life, charger, charging, drains quickly, holds a charge]
screen: [screen, display, resolution, touchscreen, screen brightness]
keyboard and controls: [keyboard, keys, buttons, touchpad, mouse, remote control]
sound: [sound, audio, speakers, volume, bass, microphone]
camera: [camera, photos, webcam, lens]
weight: [weight, portability, lightweight, heavy, bulky, portable]
fit: [fit, sizing, fits well, true to size, runs small, too tight, too loose]

# Courses and books
teaching: [teacher, instructor, professor, lecturer, teaching, explanations, well explained]
content: [content, course material, lectures, lessons, videos, information, informative, learned a lot]
assignments: [assignments, exercises, quizzes, homework, exams, grading]
story and writing: [story, plot, characters, ending, writing, author, well written]
