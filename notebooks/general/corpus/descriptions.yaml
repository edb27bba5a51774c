# Model-written descriptions of the intents and slots of sets that have no schemas. An intent not named here is left out.

clinc:
  accept_reservations: Check whether a restaurant takes reservations.
  account_blocked: Explain why a bank account is blocked or on hold.
  alarm: Set an alarm.
  application_status: Check the status of a credit card application.
  apr: Look up a credit card's annual percentage rate.
  are_you_a_bot: Say whether the assistant is a person or a machine.
  balance: Get the balance of a bank account.
  bill_balance: Get the amount owed on a bill.
  bill_due: Get the date on which a bill is due.
  book_flight: Find and book a flight.
  book_hotel: Find and book a hotel room.
  calculator: Work out an arithmetic problem.
  calendar: Read what is on the user's calendar.
  calendar_update: Add an event to the calendar, or remove one.
  calories: Look up the calories in a food.
  cancel: Stop what the assistant is doing.
  cancel_reservation: Cancel a restaurant reservation.
  car_rental: Rent a car.
  card_declined: Explain why a card was declined.
  carry_on: Look up an airline's rules for hand luggage.
  change_accent: Change the assistant's voice or accent.
  change_ai_name: Give the assistant a new name.
  change_language: Change the language that the assistant speaks.
  change_speed: Make the assistant speak faster or slower.
  change_user_name: Change what the assistant calls the user.
  change_volume: Turn the volume up or down.
  confirm_reservation: Confirm that a restaurant reservation stands.
  cook_time: Say how long a dish takes to cook.
  credit_limit: Look up a card's credit limit.
  credit_limit_change: Raise or lower a card's credit limit.
  credit_score: Look up the user's credit score.
  current_location: Say where the user is now.
  damaged_card: Report a damaged card.
  date: Give the date of today or another day.
  definition: Define a word.
  direct_deposit: Set up direct deposit of pay.
  directions: Give directions to a place.
  distance: Say how far away a place is, or how long it takes to get there.
  do_you_have_pets: Answer questions about the assistant's pets.
  exchange_rate: Convert between currencies.
  expiration_date: Look up when a card expires.
  find_phone: Locate a lost phone.
  flight_status: Get a flight's status, or its boarding or landing time.
  flip_coin: Toss a coin.
  food_last: Say how long a food keeps.
  freeze_account: Freeze a bank account.
  fun_fact: Tell a piece of trivia.
  gas: Check how much fuel is in the car.
  gas_type: Say which fuel the car takes.
  goodbye: Say farewell at the end of a conversation.
  greeting: Reply to a greeting.
  how_busy: Say how busy a restaurant is, and the wait for a table.
  how_old_are_you: Give the assistant's age.
  improve_credit_score: Advise on raising or protecting a credit score.
  income: Look up how much the user earns.
  ingredient_substitution: Say what can replace an ingredient.
  ingredients_list: List the ingredients of a dish.
  insurance: Describe the user's insurance plan and benefits.
  insurance_change: Change an insurance policy, or get a new one.
  interest_rate: Look up a bank account's interest rate.
  international_fees: Look up the fees for using a card abroad.
  international_visa: Say whether a country requires a visa.
  jump_start: Explain how to start a car with a dead battery.
  last_maintenance: Look up when the car was last serviced.
  lost_luggage: Report lost luggage.
  make_call: Make a phone call.
  maybe: Record that the user is unsure.
  meal_suggestion: Suggest a dish to eat.
  meaning_of_life: Discuss the meaning of life.
  measurement_conversion: Convert between units of measure.
  meeting_schedule: List the user's meetings and their times.
  min_payment: Look up the minimum payment on a bill.
  mpg: Look up the car's fuel economy.
  new_card: Apply for a new credit card.
  next_holiday: Say when the next holiday or day off is.
  next_song: Skip to the next song.
  "no": Record that the user disagrees or declines.
  nutrition_info: Give a food's nutrition facts.
  oil_change_how: Explain how to change the car's oil.
  oil_change_when: Say when the car's oil should be changed.
  order: Buy something online.
  order_checks: Order a new checkbook.
  order_status: Track an order or a parcel.
  pay_bill: Pay a bill.
  payday: Say when the user is paid.
  pin_change: Change or reset an account's PIN.
  play_music: Play music.
  plug_type: Say which plugs and sockets a country uses.
  pto_balance: Look up how many vacation days are left.
  pto_request: Request time off work.
  pto_request_status: Check whether a request for time off was approved.
  pto_used: Look up how many vacation days have been taken.
  recipe: Find a recipe.
  redeem_rewards: Spend a credit card's reward points.
  reminder: Read out the user's reminders.
  reminder_update: Make a new reminder.
  repeat: Say the last thing again.
  replacement_card_duration: Say how long a replacement card takes to arrive.
  report_fraud: Report a fraudulent transaction.
  report_lost_card: Report a lost or stolen card.
  reset_settings: Restore the factory settings.
  restaurant_reservation: Reserve a table at a restaurant.
  restaurant_reviews: Get a restaurant's reviews and ratings.
  restaurant_suggestion: Suggest a restaurant.
  rewards_balance: Look up how many reward points a card has earned.
  roll_dice: Roll dice.
  rollover_401k: Move a 401(k) retirement plan to another account.
  routing: Look up a bank's routing number.
  schedule_maintenance: Book a service for the car.
  schedule_meeting: Schedule a meeting, or book a room for one.
  share_location: Send the user's location to someone.
  shopping_list: Read the shopping list.
  shopping_list_update: Add items to the shopping list, or remove them.
  smart_home: Control or check a device in the home.
  spelling: Spell a word.
  spending_history: Total what the user has spent on something.
  sync_device: Pair with a phone, or disconnect from it.
  taxes: Look up how much tax the user pays.
  tell_joke: Tell a joke.
  text: Send a text message.
  thank_you: Reply to thanks.
  time: Give the current time, here or elsewhere.
  timer: Set a timer.
  timezone: Look up a place's time zone.
  tire_change: Say when the car's tires should be replaced.
  tire_pressure: Check the air pressure in the tires.
  todo_list: Read the to-do list.
  todo_list_update: Add tasks to the to-do list, or remove them.
  traffic: Report the traffic on a route.
  transactions: List an account's recent transactions.
  transfer: Move money between accounts.
  translate: Translate a phrase into another language.
  travel_alert: Check a country's travel warnings.
  travel_notification: Tell the bank that the user will be traveling.
  travel_suggestion: Suggest places to visit and things to do there.
  uber: Order a ride.
  update_playlist: Add a song to a playlist.
  user_name: Say what name the assistant has for the user.
  vaccines: Say which vaccinations a trip requires.
  w2: Get the user's W-2 tax form.
  weather: Get the weather forecast.
  what_are_your_hobbies: Describe the assistant's hobbies.
  what_can_i_ask_you: List what the assistant can help with.
  what_is_your_name: Give the assistant's name.
  what_song: Name the song that is playing.
  where_are_you_from: Say where the assistant comes from.
  whisper_mode: Turn the quiet whispering voice on or off.
  who_do_you_work_for: Say who the assistant works for.
  who_made_you: Say who built the assistant.
  "yes": Record that the user agrees.

snips:
  intents:
    AddToPlaylist: Add music to a playlist.
    BookRestaurant: Book a table at a restaurant.
    GetWeather: Get the weather forecast for a place and time.
    PlayMusic: Play a track, album, artist or playlist.
    RateBook: Give a book a rating.
    SearchCreativeWork: Find a book, film, show, game or other work by its title.
    SearchScreeningEvent: Find when and where films are showing.
  slots:
    album: The album's title
    artist: The musician or band
    best_rating: The highest rating on the scale
    city: The city or town
    condition_description: The weather asked about, such as rain or fog
    condition_temperature: The temperature asked about, such as hot or chilly
    country: The country
    cuisine: The style of cooking
    current_location: Words that mean where the user is
    entity_name: The title of what to add
    facility: An amenity that it must have, such as parking
    genre: The style of music
    geographic_poi: A park or other natural landmark
    location_name: The name of the cinema
    movie_name: The film's title
    movie_type: The kind of film
    music_item: The kind of item, such as song or album
    object_location_type: The kind of venue
    object_name: The work's title
    object_part_of_series_type: The kind of series, such as saga
    object_select: Which one, such as this or next
    object_type: The kind of thing meant
    party_size_description: Who is coming
    party_size_number: How many people
    playlist: The playlist's name
    playlist_owner: Whose playlist it is
    poi: A landmark or address to be near
    rating_unit: The unit, such as stars or points
    rating_value: The rating given
    restaurant_name: The restaurant's name
    restaurant_type: The kind of place, such as pub or bistro
    served_dish: A dish that it must serve
    service: The streaming service
    sort: How to rank the results, such as best or newest
    spatial_relation: How near it should be
    state: The state or territory
    timeRange: The date or time
    track: The song's title
    year: The year or decade

slurp:
  intents:
    alarm_query: List the alarms that are set.
    alarm_remove: Remove an alarm.
    alarm_set: Set an alarm.
    audio_volume_down: Turn the volume down.
    audio_volume_mute: Mute the speaker.
    audio_volume_up: Turn the volume up.
    calendar_query: Look up events and reminders in the calendar.
    calendar_remove: Remove an event from the calendar.
    calendar_set: Add an event or a reminder to the calendar.
    cooking_recipe: Find a recipe, or how to cook something.
    datetime_convert: Convert a time between time zones.
    datetime_query: Give the date or the time.
    email_addcontact: Add an email address to the contacts.
    email_query: Check the user's email.
    email_querycontact: Look up a contact's details.
    email_sendemail: Send an email, or reply to one.
    general_joke: Tell a joke.
    iot_cleaning: Start the robot vacuum cleaner.
    iot_coffee: Make coffee.
    iot_hue_lightchange: Change the color of the lights.
    iot_hue_lightdim: Dim the lights.
    iot_hue_lightoff: Turn the lights off.
    iot_hue_lighton: Turn the lights on.
    iot_hue_lightup: Brighten the lights.
    iot_wemo_off: Turn a smart plug off.
    iot_wemo_on: Turn a smart plug on.
    lists_createoradd: Create a list, or add an item to one.
    lists_query: Read a list, or name the user's lists.
    lists_remove: Delete a list, or an item from one.
    music_dislikeness: Record that the user dislikes some music.
    music_likeness: Record that the user likes some music.
    music_query: Give details of the music that is playing.
    music_settings: Shuffle, repeat or skip in the music player.
    news_query: Get the news.
    play_audiobook: Play or resume an audiobook.
    play_game: Start a game.
    play_music: Play music.
    play_podcasts: Play a podcast.
    play_radio: Play a radio station.
    qa_currency: Look up an exchange rate.
    qa_definition: Define a word, or describe a thing.
    qa_factoid: Answer a question of general knowledge.
    qa_maths: Work out a sum.
    qa_stock: Look up a share price.
    recommendation_events: Suggest events to go to.
    recommendation_locations: Suggest shops, restaurants or other places.
    recommendation_movies: Suggest a film.
    social_post: Post a message or a complaint on social media.
    social_query: Check what is new on social media.
    takeaway_order: Order food for takeaway or delivery.
    takeaway_query: Ask about a takeaway order, or whether a place delivers.
    transport_query: Look up train times or directions.
    transport_taxi: Book a taxi.
    transport_ticket: Book a train ticket.
    transport_traffic: Report the traffic.
    weather_query: Get the weather forecast.
  slots:
    alarm_type: The kind of alarm
    app_name: The app to use
    artist_name: The musician or band
    audiobook_author: The book's author
    audiobook_name: The book's title
    business_name: The name of the company or shop
    business_type: The kind of business
    change_amount: How much to change it by
    coffee_type: The kind of coffee
    color_type: The color
    cooking_type: The way of cooking
    currency_name: The currencies
    date: The day
    definition_word: The word to define
    device_type: The device
    email_address: The email address
    email_folder: The mail folder
    event_name: The event
    food_type: The food or cuisine
    game_name: The game's name
    general_frequency: How often
    house_place: The room
    ingredient: An ingredient
    joke_type: The kind of joke
    list_name: The list's name
    meal_type: The meal, such as lunch
    media_type: The channel, site or medium
    movie_name: The film's title
    movie_type: The kind of film
    music_descriptor: The mood or kind of music
    music_genre: The style of music
    news_topic: The subject of the news
    order_type: Takeaway or delivery
    person: The person's name
    personal_info: The detail wanted, such as phone number
    place_name: The place
    player_setting: What the player should do, such as resume or shuffle
    playlist_name: The playlist's name
    podcast_descriptor: The podcast's subject, or which episode
    podcast_name: The podcast's name
    radio_name: The station's name or frequency
    relation: A person named by their relation to the user
    song_name: The song's title
    time: The time
    time_zone: The time zone
    timeofday: The part of the day
    transport_agency: The taxi or travel company
    transport_name: The name of the line or service
    transport_type: The means of transport
    weather_descriptor: The weather asked about

topv2:
  intents:
    create_alarm: Set a new alarm.
    snooze_alarm: Snooze an alarm.
    get_alarm: List the alarms that are set.
    delete_alarm: Delete an alarm.
    update_alarm: Change an existing alarm.
    silence_alarm: Stop an alarm that is ringing.
    get_time: Resolve a time, to pick out the alarm or timer that is set for it.
    get_event: Find events, such as concerts, games or parties.
    get_location: Find a place by its name or kind, or near the user.
    get_location_home: Find where the user or a contact lives.
    get_location_work: Find where the user or a contact works.
    get_location_school: Find the school of the user or a contact.
    get_contact: Find a contact by their relation to someone.
    get_message: Read received messages.
    send_message: Send a message.
    react_message: React to a message, as with a like or an emoji.
    ignore_message: Ignore a message.
    play_music: Play music.
    loop_music: Play music on repeat.
    replay_music: Play the music again from its start.
    pause_music: Pause the music.
    stop_music: Stop the music.
    skip_track_music: Skip to the next track.
    previous_track_music: Go back to the previous track.
    like_music: Mark music as liked.
    dislike_music: Mark music as disliked.
    start_shuffle_music: Play music in a random order.
    create_playlist_music: Create a playlist.
    add_to_playlist_music: Add music to a playlist.
    remove_from_playlist_music: Remove music from a playlist.
    get_estimated_arrival: Estimate when a journey will end.
    get_estimated_departure: Estimate when to leave for a journey.
    get_estimated_duration: Estimate how long a journey takes.
    get_directions: Give directions to a place.
    update_directions: Change the current route.
    get_distance: Give the distance between places.
    get_info_traffic: Report the traffic.
    get_info_road_condition: Report the state of the roads, such as ice or flooding.
    create_timer: Start a new timer or stopwatch.
    get_timer: Check a timer, or the time left on it.
    pause_timer: Pause or stop a timer.
    resume_timer: Resume a paused timer.
    add_time_timer: Add time to a timer.
    subtract_time_timer: Take time off a timer.
    update_timer: Change a timer's length.
    delete_timer: Cancel a timer.
    restart_timer: Reset a timer, and start it again.
    create_reminder: Create a reminder.
    delete_reminder: Delete a reminder.
    get_reminder: List or read reminders.
    get_reminder_amount: Count reminders.
    get_reminder_date_time: Say when a reminder is set for.
    get_reminder_location: Say where a reminder's event takes place.
    update_reminder: Change how a reminder repeats, or who gets it.
    update_reminder_date_time: Move a reminder to another date or time.
    update_reminder_todo: Change what a reminder is about.
    help_reminder: Explain how reminders work.
    get_todo: Find a task or an appointment that has its own time or attendees.
    get_recurring_date_time: Make a repeating schedule.
    reply_message: Reply to a message.
    get_info_contact: Look up a contact's details.
    get_weather: Get the weather or the forecast.
    get_sunrise: Give the time of sunrise.
    get_sunset: Give the time of sunset.
  slots:
    alarm_name: The alarm's name, or the time that it is set for
    amount: How many, such as all
    attendee: Who takes part
    attendee_event: Who attends the event
    attribute_event: A quality of the event, such as free
    category_event: The kind of event
    category_location: The kind of place
    contact: The person
    contact_related: Whose relation they are, such as my
    content_emoji: The emoji to send
    content_exact: The message's text
    date_time: The date, time or length of time
    date_time_arrival: When to arrive
    date_time_departure: When to leave
    date_time_new: The new date or time
    date_time_recurring: The days and times at which it repeats
    destination: Where the journey ends
    duration: How long it lasts
    frequency: How often
    group: The group of people
    location: The place
    location_current: The place's present name or area
    location_modifier: Words that narrow down the place
    location_user: Words that mean where the user is
    measurement_unit: The unit of measure
    method_retrieval_reminder: How to present it, such as show or tell
    method_timer: The kind of clock, such as timer or stopwatch
    method_travel: The means of travel
    music_album_title: The album's title
    music_artist_name: The musician or band
    music_genre: The style of music
    music_playlist_title: The playlist's name
    music_provider_name: The streaming service
    music_track_title: The song's title
    music_type: The kind of item, such as song, album or playlist
    mutual_employer: Words that mean a shared employer
    name_event: The name of the event or its performer
    obstruction_avoid: What to avoid, such as traffic or roadworks
    ordinal: Which one, such as next or last
    organizer_event: Who holds the event
    path: The road or route to take
    path_avoid: The roads to avoid
    period: The interval at which it repeats
    person_reminded: Who is reminded
    person_reminded_added: Who else to remind
    point_on_map: The name of a landmark or business
    recipient: Who receives the message
    recurring_date_time: The schedule on which it repeats
    recurring_date_time_new: The new schedule on which it repeats
    resource: The app or service
    road_condition: The state of the road, such as icy
    road_condition_avoid: The road conditions to avoid
    search_radius: How near it should be
    sender: Who sent the message
    source: Where the journey starts
    tag_message: Which messages, such as new or unread
    timer_name: The timer's name
    todo: The task or event
    todo_new: The new task or event
    type_content: The kind of message, such as video
    type_reaction: The reaction
    type_relation: The relation, such as mom or boss
    unit_distance: The unit of distance
    waypoint: A stop on the way
    weather_attribute: The weather asked about, such as rain
    weather_temperature_unit: The unit of temperature
